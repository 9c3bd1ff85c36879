"""The service: one folder for each resource, around shared storage, jobs and HTTP parts."""
