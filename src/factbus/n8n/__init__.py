"""Calls n8n workflows, and learns from n8n how they ended."""
