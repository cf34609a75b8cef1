# HTCondor's configuration and version, and the clock.
param($Given)
@{
    config     = Get-Output 'condor_config_val' '-dump -expand'
    version    = Get-Output 'condor_version' ''
    utc_offset = [DateTimeOffset]::Now.Offset.TotalSeconds
    now        = [DateTimeOffset]::UtcNow.ToUnixTimeMilliseconds() / 1000
}
