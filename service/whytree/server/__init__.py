"""The service: HTTP, jobs, records and notices, on top of the library."""
