"""What a pool is and what a provider must do, with no code of any one provider."""
