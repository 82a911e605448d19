"""The hand in a browser, through viser: live, or recorded for a report."""
