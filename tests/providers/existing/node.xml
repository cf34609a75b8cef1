<!-- For libvirt's test driver: one domain that is off, on a network of loopback addresses. -->
<node>
  <network>
    <name>loopback</name>
    <bridge name="none0"/>
    <ip address="127.0.0.1" netmask="255.255.255.0">
      <dhcp><range start="127.0.0.10" end="127.0.0.99"/></dhcp>
    </ip>
  </network>
  <domain type="test" xmlns:test="http://libvirt.org/schemas/domain/test/1.0">
    <name>win 10</name>
    <uuid>7f0c1a52-3d0e-4b6f-9a11-5c2e8d4b7a01</uuid>
    <memory>65536</memory>
    <os><type>hvm</type></os>
    <devices>
      <interface type="network"><source network="loopback"/></interface>
    </devices>
    <test:runstate>5</test:runstate>
  </domain>
</node>
