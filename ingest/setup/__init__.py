"""The checklist that takes a site from an empty room to armed."""
