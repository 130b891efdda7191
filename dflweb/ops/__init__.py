"""Running an installation: health, logs, metrics, retention and backups."""
