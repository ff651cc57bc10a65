"""Getting in: passwords, one-time links and single sign-on."""
