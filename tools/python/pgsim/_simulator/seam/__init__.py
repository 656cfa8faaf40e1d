"""What takes the place of the native code and the servers under the real `ray` package."""
