"""The operator's page, and the routes for monitoring."""
