//go:build linux

package main

import "os"

// These are the parts of Kubernetes' objects that the stand-in knows.

type labels map[string]string

type metadata struct {
	Name, Namespace string
	Labels          labels
}

type object[Spec any] struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string
	Metadata   metadata
	Spec       Spec
	// Data and Type are a config map's or a secret's.
	Data map[string]string
	Type string
}

type selector struct {
	MatchLabels labels `yaml:"matchLabels"`
}

type serviceSpec struct {
	ClusterIP string `yaml:"clusterIP"`
	Selector  labels
	Ports     []struct {
		Name string
		Port int
	}
	PublishNotReadyAddresses bool `yaml:"publishNotReadyAddresses"`
}

type policySpec struct {
	PodSelector selector `yaml:"podSelector"`
	PolicyTypes []string `yaml:"policyTypes"`
	Ingress     []struct {
		Ports []struct{ Port int }
		From  []struct {
			PodSelector selector `yaml:"podSelector"`
		}
	}
}

// workloadSpec is a Deployment's or a StatefulSet's.
type workloadSpec struct {
	Replicas            int
	ServiceName         string `yaml:"serviceName"`
	PodManagementPolicy string `yaml:"podManagementPolicy"`
	Template            struct {
		Metadata metadata
		Spec     podSpec
	}
	VolumeClaimTemplates []struct {
		Metadata metadata
		Spec     notRun
	} `yaml:"volumeClaimTemplates"`
	Selector, Strategy notRun
}

type podSpec struct {
	Containers      []containerSpec
	Volumes         []volume
	SecurityContext struct {
		RunAsUser           int    `yaml:"runAsUser"`
		RunAsGroup          int    `yaml:"runAsGroup"`
		FSGroup             int    `yaml:"fsGroup"`
		RunAsNonRoot        bool   `yaml:"runAsNonRoot"`
		FSGroupChangePolicy notRun `yaml:"fsGroupChangePolicy"`
		SeccompProfile      notRun `yaml:"seccompProfile"`
	} `yaml:"securityContext"`
	AutomountServiceAccountToken  *bool  `yaml:"automountServiceAccountToken"`
	EnableServiceLinks            *bool  `yaml:"enableServiceLinks"`
	TerminationGracePeriodSeconds notRun `yaml:"terminationGracePeriodSeconds"`
	TopologySpreadConstraints     notRun `yaml:"topologySpreadConstraints"`
	Affinity                      notRun
}

type volume struct {
	Name      string
	EmptyDir  *struct{}              `yaml:"emptyDir"`
	ConfigMap *struct{ Name string } `yaml:"configMap"`
	Secret    *struct {
		SecretName  string      `yaml:"secretName"`
		DefaultMode os.FileMode `yaml:"defaultMode"`
		Items       []struct{ Key, Path string }
	}
}

type containerSpec struct {
	Name, Image   string
	Command, Args []string
	Env           []variable
	EnvFrom       []struct {
		SecretRef struct{ Name string } `yaml:"secretRef"`
	} `yaml:"envFrom"`
	Ports []struct {
		Name          string
		ContainerPort int `yaml:"containerPort"`
	}
	VolumeMounts []struct {
		Name      string
		MountPath string `yaml:"mountPath"`
		ReadOnly  bool   `yaml:"readOnly"`
	} `yaml:"volumeMounts"`
	SecurityContext struct {
		AllowPrivilegeEscalation *bool `yaml:"allowPrivilegeEscalation"`
		ReadOnlyRootFilesystem   bool  `yaml:"readOnlyRootFilesystem"`
		Capabilities             struct{ Drop []string }
	} `yaml:"securityContext"`
	StartupProbe   *probe `yaml:"startupProbe"`
	ReadinessProbe *probe `yaml:"readinessProbe"`
	LivenessProbe  *probe `yaml:"livenessProbe"`
	Resources      notRun
}

type variable struct {
	Name, Value string
	ValueFrom   struct {
		FieldRef *struct {
			FieldPath string `yaml:"fieldPath"`
		} `yaml:"fieldRef"`
		SecretKeyRef *struct {
			Name, Key string
			Optional  bool
		} `yaml:"secretKeyRef"`
	} `yaml:"valueFrom"`
}

type probe struct {
	HTTPGet          struct{ Path, Port string } `yaml:"httpGet"`
	PeriodSeconds    notRun                      `yaml:"periodSeconds"`
	TimeoutSeconds   notRun                      `yaml:"timeoutSeconds"`
	FailureThreshold notRun                      `yaml:"failureThreshold"`
}
