"""Fit a teacher, distil a student from it, and export the student."""
