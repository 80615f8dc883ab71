"""The messages of proto/, as scripts/generate-python wrote them."""
