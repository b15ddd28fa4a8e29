"""The audit: finding the workflows' checks, saying which a manifest proves, and warning of what disarms them."""
