"""Sentences, figures and pages, from what `audit` computed."""
