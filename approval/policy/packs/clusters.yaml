summary: Kubernetes, infrastructure as code, Ansible, and container volumes
unless: [--help, -h !-h=*, help, --dry-run]
programs:
  kubectl|oc|kubecolor|k|microk8s.kubectl:
    valued: -n --namespace --context --cluster --kubeconfig -s --server --user --token --as --request-timeout -f --filename -k --kustomize -l --selector -o --output
    switches: --dry-run -A --all --all-namespaces --force --local --list
    where: kubernetes
    unless: [--local]
  helm:
    valued: -n --namespace --kube-context --kubeconfig --kube-apiserver -f --values --set --version
    switches: --dry-run --debug
    where: kubernetes
  flux|istioctl|linkerd|cilium|velero|kn|tkn|kubectl-argo-rollouts:
    valued: -n --namespace --context --kubeconfig --kubecontext
    where: kubernetes
  terraform|tofu|opentofu|tf:
    style: single-dash
    where: terraform
  pulumi:
    valued: -C --cwd -s --stack
    unless: [--preview-only]
  eksctl|sam|copilot|eb:
    valued: --profile --region
  docker|podman|nerdctl|docker-compose|podman-compose|finch:
    valued: -H --host -c --context --config --file -p --project-name --profile --env-file --project-directory
    where: docker
  # What these delete is a throw-away cluster, or a local stand-in for a cloud.
  kind|minikube|k3d|ctlptl|tflocal|cdklocal|samlocal|pulumilocal:
rules:
  - id: kubernetes-delete-namespace
    match:
      - kubectl|oc|kubecolor|k|microk8s.kubectl delete ns|namespace|namespaces|project|projects|ns/*|namespace/*
    consequence:
      en: delete a Kubernetes namespace and everything in it
      ru: удалить пространство имён Kubernetes со всем содержимым
    examples:
      ask: [kubectl delete ns shop, oc delete project shop]
      pass: [kubectl get ns, kubectl delete ns shop --dry-run=client]
  - id: kubernetes-delete-volume
    match:
      - kubectl|oc|kubecolor|k|microk8s.kubectl delete pv|pvc|pv/*|pvc/*|persistentvolume*
    consequence:
      en: delete a cluster's volumes and the data on them
      ru: удалить тома кластера вместе с данными
    examples:
      ask: [kubectl delete pvc --all]
      pass: [kubectl describe pvc data]
  - id: kubernetes-delete
    match:
      - kubectl|oc|kubecolor|k|microk8s.kubectl delete
      - kubectl|oc|kubecolor|k|microk8s.kubectl replace --force
      - kubectl|oc|kubecolor|k|microk8s.kubectl apply --prune
      - k3s|k0s|microk8s|rancher kubectl delete
      - oc adm prune --confirm
      - flux|argo|kapp|skaffold|kubecfg delete
      - tk delete|prune
      - kn|tkn * delete|rm
      - argo cron|template|cluster-template|archive delete
      - argocd app|appset|proj|cluster|repo|repocreds delete|delete-resource|rm
      - rancher|rke2|vcluster ... delete|rm
    consequence:
      en: delete resources from a Kubernetes cluster
      ru: удалить ресурсы из кластера Kubernetes
    examples:
      ask: [kubectl -n shop delete deploy api, argocd app delete shop, flux delete source git shop]
      pass: [kubectl auth can-i delete pods, kubectl -n delete get pods, argocd app list]
  - id: kubernetes-access
    match:
      - kubectl|oc|kubecolor|k|microk8s.kubectl create rolebinding|clusterrolebinding
      - kubectl|oc|kubecolor|k|microk8s.kubectl certificate approve
      - kubectl|oc|kubecolor|k|microk8s.kubectl auth reconcile
      - oc ... policy add-*|remove-*
      - eksctl create iamidentitymapping|accessentry
    consequence:
      en: change who has access to a Kubernetes cluster
      ru: изменить права доступа к кластеру Kubernetes
    examples:
      ask: [kubectl create clusterrolebinding ci --clusterrole=cluster-admin --user=ci]
      pass: [kubectl get clusterrolebinding]
  - id: kubernetes-drain
    match:
      - kubectl|oc|kubecolor|k|microk8s.kubectl drain|cordon|taint
      - oc adm drain|cordon|taint
      - k3s|k0s|microk8s|rancher kubectl drain|cordon|taint
      - eksctl drain
      - nomad node drain
      - talosctl reboot|shutdown
    consequence:
      en: take a cluster's nodes out of service
      ru: вывести узлы кластера из работы
    examples:
      ask: [kubectl drain node-3]
      pass: [kubectl uncordon node-3]
  - id: kubernetes-scale
    match:
      - kubectl|oc|kubecolor|k|microk8s.kubectl scale|autoscale
      - eksctl scale
      - nomad job scale
      - docker service scale
    consequence:
      en: change how many copies of a service run in a cluster
      ru: изменить число копий сервиса в кластере
    examples:
      ask: [kubectl scale deploy/api --replicas=0]
      pass: [kubectl get hpa]
  - id: kubernetes-change
    match:
      - kubectl|oc|kubecolor|k|microk8s.kubectl apply|create|replace|patch|edit|set|label|annotate|expose
      - kubectl|oc|kubecolor|k|microk8s.kubectl rollout undo|restart|pause|resume|latest
      - k3s|k0s|microk8s|rancher kubectl apply|create|replace|patch|edit|set|scale
      - kubectl argo rollouts abort|promote|undo|restart|set
      - kubectl-argo-rollouts abort|promote|undo|restart|set
      - oc rollback|new-app
      - argo stop|terminate
      - argocd app sync|rollback|set|unset|patch|patch-resource|terminate-op
      - flux bootstrap|install|create|suspend
      - istioctl|cilium install|upgrade
      - kapp deploy
      - tk apply
      - velero restore create
    unless: [apply view-last-applied, create token, --list, create --export, install --export]
    consequence:
      en: change what runs in a Kubernetes cluster
      ru: изменить то, что работает в кластере Kubernetes
    examples:
      ask: [kubectl apply -f k8s/, kubectl rollout undo deploy/api, argocd app sync shop]
      pass: [kubectl apply -f k8s/ --dry-run=server, kubectl rollout status deploy/api, flux install --export]
  - id: uninstall
    match:
      - helm uninstall|delete|del|un
      - helmfile destroy|delete
      - flux|istioctl|cilium|velero uninstall
      - istioctl x|experimental uninstall
      - docker stack rm|remove|down
      - docker service rm|remove
      - nomad stop
      - nomad job stop
      - juju remove-application|remove-unit
    consequence:
      en: remove an application from a cluster
      ru: удалить приложение из кластера
    examples:
      ask: [helm uninstall shop, docker stack rm shop]
      pass: [helm uninstall shop --dry-run, helm plugin uninstall diff]
  - id: install
    match:
      - helm install|upgrade|rollback
      - helm secrets install|upgrade
      - helmfile apply|sync
      - docker stack deploy|up
      - docker service update|rollback
      - nomad run
      - nomad job run|revert
    consequence:
      en: install an application in a cluster, or change its version
      ru: установить приложение в кластер или сменить его версию
    examples:
      ask: [helm upgrade --install shop ./chart, helm rollback shop 3]
      pass: [helm template shop ./chart, helm diff upgrade shop ./chart]
  - id: cluster-delete
    match:
      - eksctl|clusterctl delete
      - kops delete -y|--yes
      - kubeadm|talosctl|k0s|k0sctl|microk8s reset
      - rke remove
      - rosa delete
      - openshift-install destroy
      - k3s-uninstall.sh|k3s-agent-uninstall.sh|rke2-uninstall.sh
      - docker swarm leave
      - docker node|secret|config rm|remove
      - juju destroy-*|kill-controller|remove-machine|remove-storage
      - nomad namespace|volume|var|acl ... delete|purge|deregister
    consequence:
      en: delete a cluster, or a part of one
      ru: удалить кластер или его часть
    examples:
      ask: [eksctl delete cluster --name shop, kubeadm reset -f]
      pass: [kind delete cluster, kops delete cluster shop.example.com]

  - id: infrastructure-destroy
    match:
      - terraform|tofu|opentofu|tf|terraspace|terramate destroy|down
      - terraform|tofu|opentofu|tf apply -destroy
      - terragrunt|atmos ... destroy|destroy-all
      - terragrunt ... apply -destroy
      - pulumi destroy|down|dn
      - cdk|aws-cdk|aws-cdk@*|cdk@*|cdktf|cdktf-cli destroy
      - sam|amplify|chalice delete
      - serverless|sls|sst|serverless@*|sst@* remove
      - copilot * delete
      - eb terminate
      - zappa undeploy
      - azd down
      - aws-nuke --no-dry-run
      - cloud-nuke aws|gcp
    unless: [... plan]
    consequence:
      en: destroy the infrastructure that this project manages
      ru: уничтожить инфраструктуру, которой управляет этот проект
    examples:
      ask: [terraform -chdir=infra destroy, tofu apply -destroy, pulumi destroy --yes, cdk destroy]
      pass: [terraform plan -destroy, pulumi destroy --preview-only]
  - id: infrastructure-apply
    match:
      - terraform|tofu|opentofu|tf apply
      - terragrunt|atmos ... apply|apply-all
      - terraspace up
      - pulumi up|update
      - cdk|aws-cdk|aws-cdk@*|cdk@*|cdktf|cdktf-cli deploy|apply|rollback
      - sam deploy|sync
      - serverless|sls|sst|serverless@*|sst@* deploy|rollback
      - chalice|eb|zappa|copilot deploy
      - copilot * deploy
      - amplify push|publish
      - azd up|provision|deploy
      - kops update|rolling-update|upgrade -y|--yes
      - eksctl upgrade --approve
    unless: [deploy list, --no-execute-changeset, --no-execute, --preview]
    consequence:
      en: change live infrastructure, which may replace or delete parts of it
      ru: изменить работающую инфраструктуру, что может заменить или удалить её части
    examples:
      ask: [terraform apply -auto-approve, pulumi up, sam deploy]
      pass: [terraform plan, cdk diff, serverless deploy list]
  - id: infrastructure-state
    match:
      - terraform|tofu|opentofu|tf state rm|mv|push|replace-provider
      - terraform|tofu|opentofu|tf workspace|env delete
      - terraform|tofu|opentofu|tf force-unlock|taint
      - terragrunt ... state rm|mv|push|replace-provider
      - terragrunt ... workspace|backend delete
      - terragrunt ... force-unlock|taint
      - pulumi stack rm|remove|import
      - pulumi state delete|remove|rm|unprotect|move
      - pulumi env rm
      - pulumi cancel
    consequence:
      en: change or delete the record of what infrastructure exists
      ru: изменить или удалить сведения о том, какая инфраструктура существует
    examples:
      ask: [terraform state rm aws_instance.web, pulumi stack rm prod]
      pass: [terraform state list, terraform state rm -dry-run aws_instance.web]

  - id: ansible-playbook
    match:
      - ansible-playbook *
      - ansible-navigator run
    valued: -i --inventory -l --limit -e --extra-vars -t --tags -u --user
    switches: -C --check -D --diff -v -b -K
    style: bundled
    unless: [-C|--check, --syntax-check, --list-*, --version]
    consequence:
      en: change servers with an Ansible playbook
      ru: изменить серверы с помощью плейбука Ansible
    examples:
      ask: [ansible-playbook -i prod site.yml]
      pass: [ansible-playbook site.yml --check, ansible-playbook site.yml -CD]
  - id: ansible-command
    match:
      - ansible -a|--args=*state=absent*|*state=stopped*|*state=restarted*
      - ansible -a|--args=rm*|*/rm*|*sudo*rm*|*rm*-rf*|dd*|mkfs*|*reboot*|*shutdown*|*poweroff*|*systemctl*stop*|*systemctl*disable*|*dropdb*|*prune*
      - ansible -m|--module-name=*reboot|*shutdown|*filesystem|*parted|*user|*authorized_key|*copy|*template|*lineinfile|*script
      - salt|salt-ssh ... state.apply|state.highstate|system.reboot|system.poweroff|service.stop|file.remove
      - knife ... delete
    unless: [-C|--check, --list-hosts, ... test=true]
    consequence:
      en: delete, stop or overwrite something on a group of servers
      ru: удалить, остановить или перезаписать что-то на группе серверов
    examples:
      ask: [ansible web -m file -a 'path=/srv state=absent', ansible all -m reboot]
      pass: [ansible all -m ping, ansible web -a uptime]

  - id: container-volumes
    match:
      - docker|podman|nerdctl|finch volume rm|remove|prune
      - docker|podman|nerdctl|finch compose down|rm -v|--volumes|--volume
      - docker-compose|podman-compose down|rm -v|--volumes|--volume
      - docker|podman|nerdctl|finch system prune --volumes
      - podman system reset
      - podman kube down --force
    consequence:
      en: delete container volumes and the data in them
      ru: удалить тома контейнеров вместе с данными
    examples:
      ask: [docker compose down -v, docker volume prune -f, podman system reset]
      pass: [docker compose down, docker volume ls, docker rm -f shop-test]
  - id: container-prune
    match:
      - docker|podman|nerdctl|finch system prune -a|--all
    consequence:
      en: delete every stopped container and unused image, of every project
      ru: удалить все остановленные контейнеры и неиспользуемые образы всех проектов
    examples:
      ask: [docker system prune -af]
      pass: [docker image prune -f, docker system df]
  - id: virtual-machine
    match:
      - podman machine rm|reset
      - colima|limactl|multipass|orb|orbctl|lxc|incus delete|purge
      - docker-machine rm
      - vagrant destroy
      - virsh ... undefine|vol-delete|vol-wipe|pool-delete|snapshot-delete
      - vboxmanage unregistervm --delete|--delete-all
      - lxc|incus storage ... delete
    consequence:
      en: delete a virtual machine and its disk
      ru: удалить виртуальную машину вместе с диском
    examples:
      ask: [colima delete, vagrant destroy -f]
      pass: [colima stop, vagrant halt]
