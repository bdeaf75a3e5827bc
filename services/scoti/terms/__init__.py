"""The words of captions and queries: the glossary, the query language, captions as terms."""
