"""Drawings, charts and pages. Each public function returns text by relative path."""
