"""``dfl-gateway``: reads base stations and delivers their frames to the server. No Django.

    ports (a thread each) -> live or replay -> recorder -> spool -> sender (a thread) -> server

The spool is all that the two halves share, so reading never waits on the network.
"""
