"""The noise benchmark as a job, by REST and as a page."""
