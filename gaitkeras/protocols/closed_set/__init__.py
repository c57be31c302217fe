"""The paper's protocols, in which a classifier is tested on the classes that it trained on."""
