"""Adapters to AWS. Key layout, expressions and error codes stay inside this package."""
