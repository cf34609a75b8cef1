# The node's clock.
param($Given)
[DateTimeOffset]::UtcNow.ToUnixTimeMilliseconds() / 1000
