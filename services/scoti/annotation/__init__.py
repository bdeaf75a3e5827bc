"""OpenAnnotator: proposals, votes, the review queue, saved searches, import and export."""
