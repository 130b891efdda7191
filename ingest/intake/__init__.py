"""The frame endpoint: store, locate, acknowledge."""
