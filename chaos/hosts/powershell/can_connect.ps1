# Whether a TCP connection from this node is accepted.
param($Given)
$address = [Net.IPAddress]::Parse($Given.address)
$client = New-Object Net.Sockets.TcpClient $address.AddressFamily
try { $client.ConnectAsync($address, [int]$Given.port).Wait([int]($Given.seconds * 1000)) }
catch { if ($_.Exception.GetBaseException() -is [Net.Sockets.SocketException]) { $false } else { throw } }
finally { $client.Close() }
