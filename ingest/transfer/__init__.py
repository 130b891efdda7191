"""Sites and recordings as files, in and out."""
