"""From the method table to handlers: decoding, access and receipts."""
