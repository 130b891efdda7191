from .gateway import Gateway, Stream

__all__ = ["Gateway", "Stream"]
