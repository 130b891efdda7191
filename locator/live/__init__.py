"""The running pipeline of each site, its state, and the sockets that watch it."""
