"""The structs that this feature stores."""
