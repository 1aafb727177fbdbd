summary: Disks, permissions, firewalls, services, users and packages, on this machine or through ssh
unless: [--help, --dry-run, -WhatIf]
programs:
  chmod|chown|chgrp|chattr|setfacl|zfs|zpool|pacman|modprobe:
    style: bundled
  kill:
    valued: -s -n --signal
    switches: -1 -2 -3 -9 -15 -KILL -TERM -HUP -INT -STOP -SIGKILL -SIGTERM
    style: single-dash
    unless: [-0, -l, -s=0]
  pkill|killall:
    valued: -u -U --euid --uid --user --signal
    switches: -f -9 -15 -KILL -TERM -HUP -SIGKILL
    unless: [-0]
  systemctl:
    valued: -H -M -t -p -s -n -o --host --machine --type --property --signal --state
  iptables*|ip6tables*|ebtables|arptables:
    valued: -t -j -p -s -d -i -o -m --table
    style: bundled
  crontab:
    valued: -u
    style: bundled
  apt|apt-get|aptitude:
    unless: [-s|--simulate|--just-print|--no-act]
  dnf|dnf5|yum|microdnf:
    unless: [--assumeno]
rules:
  - id: overwrite-disk
    match:
      - dd|gdd|dcfldd|dc3dd ... of=/dev/*|of=\\.\*
      - blkdiscard|shred|ddrescue|scrub|nwipe ... /dev/*
      - badblocks -w
      - hdparm --security-erase*|--trim-sector-ranges|--write-sector|--make-bad-sector|--dco-restore
      - nvme format|sanitize|delete-ns|write-zeroes
      - sg_format|sg_sanitize *
      - diskutil zeroDisk|randomDisk|secureErase
      - asr restore --erase
      - clear-disk|reset-physicaldisk
      - cipher ... /w*
    unless:
      - ... of=/dev/null|of=/dev/zero|of=/dev/stdout|of=/dev/stderr|of=/dev/tty|of=/dev/fd/*|of=/dev/shm/*
    consequence:
      en: overwrite a disk, and all that is on it
      ru: перезаписать диск со всем, что на нём есть
    examples:
      ask: [dd if=/dev/zero of=/dev/sda bs=1M, sudo blkdiscard /dev/nvme0n1]
      pass: [dd if=/dev/zero of=/dev/null count=1, nvme list]
  - id: format
    match:
      - mkfs|mkfs.*|mke2fs|mkswap|mkdosfs|mkntfs|mkexfatfs|newfs|newfs_* *
      - wipefs -a|--all|-o|--offset !-n|--no-act
      - cryptsetup luksFormat|erase|luksErase|luksKillSlot|luksRemoveKey|reencrypt|luksHeaderRestore
    where: path
    consequence:
      en: format a disk, and lose all that is on it
      ru: отформатировать диск и потерять всё, что на нём есть
    examples:
      ask: [mkfs.ext4 /dev/sdb1, wipefs -a /dev/sdb]
      pass: [mkfs.ext4 build/disk.img, wipefs /dev/sdb]
  - id: erase-volume
    match:
      - diskutil erase*|reformat|partitionDisk|splitPartition|mergePartitions
      - diskutil apfs|ap|cs|coreStorage|appleRAID|ar delete*|erase*
      - format ... *:|*:\
      - format-volume|remove-partition|initialize-disk|remove-virtualdisk|remove-storagepool|diskpart
    consequence:
      en: erase a disk or a volume
      ru: стереть диск или том
    examples:
      ask: [diskutil eraseDisk APFS Empty disk2, 'format D: /q']
      pass: [diskutil list, diskutil apfs list]
  - id: partition
    match:
      - fdisk|gdisk|cfdisk|cgdisk * !-l|--list !-x !-s
      - sfdisk * !-l|--list !-d|--dump !-J|--json !-s !-F !-V|--verify !-n|--no-act
      - sgdisk -Z|-z|-o|-d|-n|-g|-l|-R|--zap*|--clear|--delete|--new|--load-backup|--replicate !-P|--pretend
      - parted ... mklabel|mktable|mkpart|rm|resizepart|mkfs
      - gpart destroy|delete
      - resize2fs -M
      - xfs_repair -L
    where: path
    consequence:
      en: change a disk's partitions, which can lose what is on them
      ru: изменить разделы диска, что может уничтожить данные на них
    examples:
      ask: [parted -s /dev/sdb mklabel gpt, sgdisk --zap-all /dev/sdb]
      pass: [fdisk -l /dev/sda, parted /dev/sda print]
  - id: volumes
    match:
      - lvremove|vgremove|pvremove|lvreduce|vgreduce|pvcreate !-t|--test !--version
      - lvm lvremove|vgremove|pvremove|lvreduce|vgreduce|pvcreate !-t|--test
      - lvresize -L|-l|--size|--extents=-* !-t|--test
      - lvconvert --merge
      - zfs destroy|rollback !-n
      - zfs receive|recv -F !-n
      - zpool destroy|labelclear|remove|detach|offline
      - zpool create -f !-n
      - btrfs su*|dev* del*|remove
      - btrfs check --repair|--init-*
      - mdadm --zero-superblock|-S|--stop|-C|--create|-r|--remove|--fail|-G|--grow
      - dmsetup remove|remove_all|wipe_table|clear
      - ceph osd|fs ... delete|rm|purge|destroy
      - rbd rm|remove
      - vssadmin|wbadmin delete
      - wmic shadowcopy ... delete
      - tmutil delete*
      - wsl --unregister
    consequence:
      en: destroy a volume, a storage pool or a snapshot
      ru: уничтожить том, пул хранения или снимок
    examples:
      ask: [lvremove -f vg0/data, zfs destroy -r tank/shop, mdadm --zero-superblock /dev/sdb1]
      pass: [zfs destroy -nv tank/shop, zpool status, mdadm --detail /dev/md0]
  - id: unmount
    match:
      - umount -a|--all|-f|--force
      - umount ... /|/home|/var*|/usr|/boot*|/data*|/srv*
      - mount -o|--options=*remount,ro*|*ro,remount*
      - swapoff -a|--all
    where: machine
    consequence:
      en: take away a file system or swap space that is in use
      ru: отключить используемую файловую систему или раздел подкачки
    examples:
      ask: [umount -f /mnt/data, 'mount -o remount,ro /']
      pass: [umount /mnt/usb, mount]

  - id: recursive-permissions
    match:
      - chmod|chown|chgrp|chattr|chflags|setfacl|chcon -R|--recursive
    where: path
    consequence:
      en: change the owner or permissions of a whole folder outside the project
      ru: изменить владельца или права целой папки за пределами проекта
    examples:
      ask: [sudo chmod -R 777 /etc, chown -R nobody ~, chmod -R 700 out/]
      pass: [chmod -R u+w src, chmod -R 755 /tmp/shop-cache]
  - id: permissions
    match:
      - chmod ... 777|0777|666|0666|000|0000|0|4755|4777|6755|2777|*+s|*+xs|o+w*|a+w*|o+rw*|a+rw*|ugo+rw*|a=rw*|a-rwx
      - chown|chgrp ... /|/etc|/etc/passwd|/etc/shadow|/etc/sudoers*|/usr|/bin|/var|/boot|/root
      - chmod ... /|/etc|/etc/passwd|/etc/shadow|/usr|/bin|/var|/boot|/root
    where: path
    consequence:
      en: open up or lock a file outside the project
      ru: открыть всем или закрыть доступ к файлу за пределами проекта
    examples:
      ask: [chmod 777 /etc/passwd, sudo chmod u+s /bin/bash]
      pass: [chmod 777 scripts/check.sh, chmod 600 ~/.ssh/id_ed25519, sudo chmod +x /usr/local/bin/kind]
  - id: windows-permissions
    match:
      - icacls|cacls *:*|\\*|%*|~* ... /grant*|/deny|/reset|/setowner|/remove*|/g|/p
      - takeown ... /r
    consequence:
      en: change the owner or permissions of files outside the project
      ru: изменить владельца или права файлов за пределами проекта
    examples:
      ask: [icacls 'C:\Windows' /grant Everyone:F /t, takeown /f 'C:\Windows' /r]
      pass: [icacls 'C:\Windows']

  - id: firewall
    match:
      - iptables*|ip6tables*|ebtables|arptables -F|-X|-P|-A|-I|-D|-R|--flush|--delete-chain|--policy|--append|--insert|--delete|--replace
      - iptables*-restore|ip6tables*-restore !-t|--test
      - nft flush*|delete*|destroy*|add*|insert*|replace* !-c|--check
      - nft -f|--file !-c|--check
      - ufw disable|enable|reset|default|allow|deny|reject|limit|delete|insert|prepend|route
      - firewall-cmd|firewall-offline-cmd --add-*|--remove-*|--set-*|--delete-*|--panic-on|--reset-to-defaults
      - ipset flush|destroy
      - pfctl -d|-e|-F|-f !-n
      - socketfilterfw --set*|--add|--remove|--unblockapp
      - netsh advfirewall|firewall ... set|reset|add|delete|import
      - set-netfirewall*|new-netfirewallrule|remove-netfirewallrule|disable-netfirewallrule
    where: machine
    consequence:
      en: change the firewall, which can expose the machine or cut it off
      ru: изменить сетевой экран, что может открыть доступ к машине или отрезать её от сети
    examples:
      ask: [sudo iptables -F, ufw disable, nft flush ruleset]
      pass: [sudo iptables -nvL, ufw status verbose, nft list ruleset]
  - id: network
    match:
      - ip l|link set ... down
      - ip l|link|a|addr|address|r|ro|route|rule d|del|delete|flush
      - ip r|ro|route replace|change default
      - ifconfig * ... down
      - ifdown !--version
      - route del|delete|flush
      - nmcli n|networking off
      - nmcli r|radio * off
      - nmcli c|con|conn|connection|d|dev|device down|del|delete|disconnect
      - networksetup -setairportpower|-setnetworkserviceenabled ... off
      - networksetup -removenetworkservice
      - netsh int|interface|winsock ... reset|delete|disable|disabled|admin=disable*
      - disable-netadapter|remove-netipaddress|remove-netroute
    where: machine
    consequence:
      en: take down a network connection or a route
      ru: отключить сетевое соединение или маршрут
    examples:
      ask: [ip link set eth0 down, ip route del default]
      pass: [ip -br addr, ip link set eth0 up, nmcli device status]

  - id: shutdown
    match:
      - shutdown !-c !-k !--show
      - reboot|poweroff|halt|stop-computer|restart-computer !-w|--wtmp-only
      - systemctl|loginctl reboot|poweroff|halt|kexec|soft-reboot|suspend|hibernate|rescue|emergency|isolate
      - init|telinit ... 0|1|6
      - kexec -e|--exec
      - launchctl reboot
      - ipmitool ... power off|cycle|reset|soft
    unless: [/a, /?]
    consequence:
      en: shut down or restart a machine
      ru: выключить или перезагрузить машину
    examples:
      ask: [sudo shutdown -h now, ssh web-1.example.com sudo reboot]
      pass: [shutdown -c, last reboot]
  - id: stop-service
    match:
      - systemctl stop|disable|mask|kill !--user
      - service|rc-service|invoke-rc.d * stop|force-stop
      - update-rc.d|chkconfig ... disable|remove|off
      - rc-update del|delete
      - snap stop|disable
      - nginx -s=stop|quit
      - apachectl|apache2ctl ... stop|graceful-stop
      - launchctl unload|bootout|remove|disable|stop|kill
      - sc stop|delete
      - sc config ... disabled|start=disabled
      - net stop
      - stop-service|remove-service
      - set-service -StartupType|-Status=Disabled|Stopped
    where: machine
    consequence:
      en: stop or disable a service
      ru: остановить или отключить службу
    examples:
      ask: [sudo systemctl stop postgresql, ssh web-1.example.com 'sudo service nginx stop']
      pass: [systemctl status nginx, sudo systemctl restart nginx, docker exec web nginx -s stop]
  # On the developer's own machine these stop what the developer has started.
  - id: stop-remote-process
    match:
      - systemctl stop|disable|mask|kill
      - pm2|supervisorctl|forever|sv|monit stop|stopall|delete|del|kill|shutdown|down
      - pg_ctl|pg_ctlcluster ... stop
      - pkill|killall * !-HUP
    where: remote
    consequence:
      en: stop a program on another machine
      ru: остановить программу на другой машине
    examples:
      ask: [ssh web-1.example.com pm2 stop all, ssh web-1.example.com pkill node]
      pass: [pm2 stop all, systemctl --user stop shop, pkill node]
  - id: kill-all
    match:
      - kill -1 $
      - kill ... 1|*-1
      - killall5
      - pkill|killall -u|-U|--euid|--uid|--user=* $
      - pkill|killall ... .|.+|^|init|systemd|launchd|sshd|dockerd|containerd|WindowServer|loginwindow
      - loginctl terminate-user|kill-user
      - taskkill ... lsass*|csrss*|winlogon*|wininit*|svchost*|username*
    where: machine
    consequence:
      en: kill every process, or one that the system needs
      ru: завершить все процессы или процесс, нужный системе
    examples:
      ask: [kill -9 -1, pkill -u deploy, sudo killall sshd]
      pass: [kill -9 4312, kill -1 4312, 'kill $PID', pkill -f vite, pkill -u deploy node]

  - id: users
    match:
      - userdel|deluser|groupdel|delgroup|useradd|adduser|usermod|groupmod|gpasswd *
      - passwd|chpasswd|newusers|vipw !-S|--status
      - chage -E|--expiredate
      - visudo !-c|--check !-V
      - dscl -delete|-passwd|-create|-append
      - dscl * delete|passwd|create|append
      - dseditgroup -o=edit|delete
      - sysadminctl -deleteUser|-addUser|-resetPasswordFor|-newPassword
      - net user|localgroup|group ... /add|/del|/delete|/active:*
      - net user * !/*
      - new-localuser|set-localuser|remove-localuser|disable-localuser|add-localgroupmember|remove-localgroup*|remove-ad*|set-adaccountpassword|add-adgroupmember
      - ssh-copy-id * !-n
    where: machine
    consequence:
      en: change a machine's users, passwords or groups
      ru: изменить пользователей, пароли или группы на машине
    examples:
      ask: [sudo userdel -r deploy, sudo usermod -aG sudo deploy, echo root:secret | chpasswd]
      pass: [passwd -S deploy, visudo -c, docker run --rm alpine adduser -D shop]
  - id: secret-keys
    match:
      - gpg|gpg2 --delete-secret-key*|--delete-secret-and-public-key*
      - security delete-keychain|delete-identity
    consequence:
      en: delete a private key
      ru: удалить закрытый ключ
    examples:
      ask: [gpg --delete-secret-keys 0xA1B2C3D4, security delete-keychain login.keychain]
      pass: [gpg --list-secret-keys, gpg --delete-keys 0xA1B2C3D4]
  - id: empty-trash
    match:
      - trash-empty|trash-rm
      - gio trash --empty
      - clear-recyclebin
    consequence:
      en: empty the trash
      ru: очистить корзину
    examples:
      ask: [trash-empty, gio trash --empty]
      pass: [trash-list, gio trash old.txt]
  - id: scheduled-jobs
    match:
      - crontab -r
      - crontab * !-l !-e !-T !-n
      - schtasks ... /delete
      - unregister-scheduledtask
    where: machine
    consequence:
      en: remove or replace scheduled jobs
      ru: удалить или заменить задания по расписанию
    examples:
      ask: [crontab -r, echo '@daily true' | crontab -]
      pass: [crontab -l, crontab -u deploy -l]
  - id: remove-packages
    match:
      - apt|apt-get|aptitude|nala remove|purge|autoremove|autopurge
      - dpkg -r|-P|--remove|--purge !--no-act !--simulate
      - dnf|dnf5|yum|microdnf|zypper remove|erase|autoremove|rm|groupremove
      - rpm -e|--erase !--test
      - pacman|yay|paru -R|--remove !-p|--print
      - apk del !-s|--simulate
      - snap remove
      - emerge -C|--unmerge|--depclean !-p|--pretend
      - uninstall-windowsfeature|remove-windowsfeature|disable-windowsoptionalfeature
    where: machine
    consequence:
      en: remove system packages
      ru: удалить системные пакеты
    examples:
      ask: [sudo apt-get purge -y postgresql, sudo pacman -Rns nginx]
      pass: [sudo apt-get install -y jq, apt-get -s remove nginx, docker run --rm debian dpkg -P perl]
  - id: protection
    match:
      - setenforce ... 0|permissive
      - aa-disable|aa-teardown
      - auditctl -D
      - auditctl -e=0
      - csrutil|fdesetup disable
      - spctl --master-disable|--global-disable
      - set-mppreference -Disable*
      - manage-bde -off
      - disable-bitlocker
    where: machine
    consequence:
      en: turn off one of the system's protections
      ru: отключить один из механизмов защиты системы
    examples:
      ask: [sudo setenforce 0, sudo spctl --master-disable]
      pass: [setenforce 1, csrutil status]
  - id: boot-and-kernel
    match:
      - grub-install|grub2-install|rmmod *
      - modprobe -r|--remove !-n
      - efibootmgr -B|--delete-bootnum
      - flashrom -w|-E|--write|--erase
      - nvram -c
      - bcdedit ... /delete|/deletevalue|/set|/import
      - reg delete
      - remove-item|remove-itemproperty ... hklm:*|hkcu:*|registry::*
    consequence:
      en: change how the system starts or runs
      ru: изменить загрузку или основные настройки системы
    examples:
      ask: [sudo grub-install /dev/sda, reg delete 'HKLM\Software\Shop' /f]
      pass: [efibootmgr -v, reg query 'HKLM\Software\Shop']
  - id: logs
    match:
      - journalctl --vacuum-*
      - wevtutil cl|clear-log
      - clear-eventlog|remove-eventlog
      - log erase
    where: machine
    consequence:
      en: erase the system's logs
      ru: стереть системные журналы
    examples:
      ask: [sudo journalctl --vacuum-time=1s]
      pass: [journalctl -u shop -n 50]
