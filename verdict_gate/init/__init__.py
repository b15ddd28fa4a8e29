"""`init`: drafting a control for each check, trying the drafts, and writing the manifest."""
