from django.dispatch import Signal

# Sent with ``site``, under its lock, for the apps that this one may not import.
zones_changed = Signal()
