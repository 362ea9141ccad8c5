<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property>
    <name>fs.viewfs.mounttable.test.link./mounted</name>
    <value>file:///</value>
  </property>
</configuration>
