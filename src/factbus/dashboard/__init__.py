"""The dashboard: static pages and the API, served on loopback."""
