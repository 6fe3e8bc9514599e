"""The live server: routes, socket events, access and TLS."""
