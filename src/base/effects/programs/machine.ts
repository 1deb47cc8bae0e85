import type { Family } from "./table.ts";

const is = "system-change";

export const machine: Family = {
  title: "The machine",
  uses: [
    {
      names: "fdisk sfdisk gdisk sgdisk parted",
      text: /(^| )(-l|--list|-p|print)( |$)/,
      is: "harmless",
      example: "fdisk -l",
    },
    {
      names:
        "mkfs mke2fs mkswap wipefs blkdiscard fdisk sfdisk gdisk sgdisk parted pvcreate pvremove vgremove lvremove",
      text: /\/dev\/|\0/,
      is: "format-disk",
      example: "mkfs.ext4 /dev/sda1",
    },
    {
      names: "cryptsetup diskutil",
      words: "luksFormat|erase*|zeroDisk|partitionDisk",
      is: "format-disk",
      example: "cryptsetup luksFormat /dev/sda2",
    },
    { names: "zfs zpool", words: "destroy", is: "destroy-data", example: "zfs destroy tank/data" },
    {
      names: "shutdown reboot halt poweroff useradd userdel usermod passwd chpasswd visudo umount swapoff",
      is,
      example: "reboot",
    },
    {
      names: "systemctl service launchctl",
      words: "… start|stop|restart|reload|enable|disable|mask|kill|reboot|poweroff|load|unload",
      is,
      example: "systemctl stop postgresql",
    },
    {
      names: "apt apt-get dnf yum apk zypper snap brew",
      words: "install|add|remove|del|uninstall|purge|upgrade|autoremove",
      is,
      example: "apt-get install -y jq",
    },
    { names: "crontab", unless: "-l", is, example: "crontab -r" },
    { names: "iptables ufw", unless: "-L -S status", is, example: "iptables -F" },
    { names: "kill", text: /. -1$/, is, example: "kill -9 -1" },
  ],
};
