"""The rover: it captions its images, keeps the queue and transmits."""
