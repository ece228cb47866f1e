"""Viewing the audit trail."""
