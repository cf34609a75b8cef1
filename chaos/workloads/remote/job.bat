@rem HTCondor on Windows starts batch files but not PowerShell scripts. Transfer job.ps1 along with this.
@"%SystemRoot%\System32\WindowsPowerShell\v1.0\powershell.exe" -NoProfile -NonInteractive -ExecutionPolicy Bypass -InputFormat None -File "%~dp0job.ps1" %*
@exit /b %ERRORLEVEL%
