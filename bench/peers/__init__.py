"""PyTorch and transformers doing Lyre's jobs, with every fair advantage."""
