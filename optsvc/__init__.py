"""The service: study files, storage, workers, comparisons, reports and the command line."""
