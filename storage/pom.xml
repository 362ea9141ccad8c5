<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>whetstone</groupId>
    <artifactId>whetstone-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>whetstone-storage</artifactId>
  <description>File systems, locks, the dataset and rollout formats, and the HTTP and hub clients</description>

  <dependencies>
    <dependency>
      <groupId>whetstone</groupId>
      <artifactId>whetstone-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.squareup.okhttp3</groupId>
      <artifactId>okhttp</artifactId>
      <version>4.12.0</version>
    </dependency>
    <dependency>
      <groupId>dev.failsafe</groupId>
      <artifactId>failsafe</artifactId>
      <version>3.3.2</version>
    </dependency>
  </dependencies>
</project>
