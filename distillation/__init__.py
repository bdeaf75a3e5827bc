"""Makes the adapter that fits the small encoder to Mars. It reads no caption or label."""
