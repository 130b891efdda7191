"""The pages that operators watch: all sites, the live map, history and jobs."""
