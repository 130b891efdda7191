"""Sites, members and roles, layouts, zones and trials."""
