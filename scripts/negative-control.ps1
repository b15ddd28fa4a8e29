# A negative control: the checker must detect a known fault. Put in your own command and report path.
# The first two lines make a missing verdict-gate fail, and let exit 3 reach the switch.
$ErrorActionPreference = 'Stop'
$PSNativeCommandUseErrorActionPreference = $false
verdict-gate classify --report report.json '--' python check.py faulty.csv
switch ($LASTEXITCODE) {
  3 { Write-Output 'detected, as it should be'; $global:LASTEXITCODE = 0 }
  0 { Write-Output 'missed'; exit 1 }
  2 { Write-Output 'usage error'; exit 1 }
  default { Write-Output 'crashed or inconsistent'; exit 1 }
}
