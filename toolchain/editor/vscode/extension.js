const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const [command, ...args] = workspace.getConfiguration("pairc").get("command");
  client = new LanguageClient("pairc", { command, args }, { documentSelector: [{ language: "pair" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
