<domain type="{kind}">
  <name>guest</name>
  <memory unit="MiB">1536</memory>
  <vcpu>1</vcpu>
  <os>
    <type arch="x86_64" machine="q35">hvm</type>
    <kernel>/vm/vmlinuz</kernel>
    <initrd>/vm/initrd.img</initrd>
    <cmdline>root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 mitigations=off fsck.mode=skip</cmdline>
  </os>
  <features><acpi/></features>
  <devices>
    <disk type="file">
      <driver type="raw" cache="unsafe"/>
      <source file="/vm/disk"/>
      <target dev="vda" bus="virtio"/>
    </disk>
    <interface type="bridge">
      <source bridge="private"/>
      <model type="virtio"/>
      <driver name="qemu"/>
      <rom enabled="no"/>
    </interface>
    <channel type="unix"><target type="virtio" name="org.qemu.guest_agent.0"/></channel>
    <serial type="file"><source path="/vm/console" append="on"/></serial>
    <controller type="usb" model="none"/>
    <memballoon model="none"/>
  </devices>
</domain>
