"""What all REST views share: sign-in, site scoping, JSON, errors, paging and the schema."""
