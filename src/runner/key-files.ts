import { sep } from "node:path";

const KEY_NAMES = [
  // .env, prod.env, .env.local, .env-prod, prod.env.bak, .envrc, and Cloudflare's .dev.vars
  /^\.env([._-]|rc|$)|\.env(\.(local|bak|old|prod|production|dev|development|staging|test))?~?$|^\.dev\.vars/,
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|ovpn|kubeconfig|tfvars|tfstate)(\.(json|backup|bak))?$/,
  /^id_(rsa|dsa|ecdsa|ed25519)(_sk)?$/,
  /^[._](netrc|npmrc|pypirc|pgpass|htpasswd|s3cfg|boto|dockercfg|my\.cnf|git-credentials|vault-token|\w+_history)$/,
  /^(kubeconfig|auth\.json|token\.json|(client_secret|service[_-]?account).*\.json)$/,
  /(^|[._-])(secrets?|credentials?)\.(json|ya?ml|toml|ini|cfg|conf|properties|csv|txt)$|^\.(secrets?|credentials)$/,
  /^\.(ssh|gnupg|aws|azure|kube)$/,
];
const KEY_PATHS = /(^|\/)(\.docker\/config\.json|\.config\/(gcloud|gh|council)(\/|$))/;
const SAMPLE = /(^|[._-])(example|sample|template|dist)(\.\w+)?$/;

/** Whether a path names a usual place for credentials or lies in one. */
export function isKeyPath(path: string): boolean {
  const names = path.toLowerCase().split(sep);
  return (
    KEY_PATHS.test(names.join("/")) ||
    names.some((name) => !SAMPLE.test(name) && KEY_NAMES.some((pattern) => pattern.test(name)))
  );
}

const KEY_TEXTS = [
  // Only with a body, since code that reads keys has the first line too. In JSON or code, escapes and quotes come between.
  /-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----[\s\S]{0,200}?[A-Za-z0-9+/]{40}/,
  /^PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1[A-Z0-9]{58}|client-key-data: *[A-Za-z0-9+/]{40}/m,
  /aws_secret_access_key\W{1,9}(?![\w/+]*EXAMPLE)[A-Za-z0-9+/]{40}/i,
  /\b(?:sk-(?:ant|proj|or)-[\w-]{60}|gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{80})/,
];

/** Whether a text holds a private key, or a token whose form leaves no doubt. */
export const holdsKey = (text: string): boolean => KEY_TEXTS.some((pattern) => pattern.test(text));
