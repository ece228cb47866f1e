AWSTemplateFormatVersion: "2010-09-09"
Description: The bucket, database and roles for voxscreen's containers on an EC2 instance.

Parameters:
  VpcId:
    Type: AWS::EC2::VPC::Id
  PrivateSubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
    Description: At least two, in different availability zones.
  DatabaseClass:
    Type: String
    Default: db.t4g.medium
  BackupDays:
    Type: Number
    Default: 7
    MinValue: 1
    MaxValue: 35
    Description: How long the database's automatic backups last, and so how long an erased patient stays in them.

Resources:
  # Never versioned, replicated or locked: a delete would then only hide an erased patient's audio.
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: { SSEAlgorithm: AES256 }
      OwnershipControls:
        Rules:
          - ObjectOwnership: BucketOwnerEnforced
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: OnlyOverTls
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition:
              Bool: { "aws:SecureTransport": "false" }
          - Sid: ErasureMustErase
            Effect: Deny
            Principal: "*"
            Action: [s3:PutBucketVersioning, s3:PutReplicationConfiguration, s3:PutBucketObjectLockConfiguration]
            Resource: !GetAtt Bucket.Arn

  ServicesSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Members may reach the voxscreen database
      VpcId: !Ref VpcId

  DatabaseSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: PostgreSQL, from the voxscreen services only
      VpcId: !Ref VpcId
      SecurityGroupIngress:
        - IpProtocol: tcp
          FromPort: 5432
          ToPort: 5432
          SourceSecurityGroupId: !Ref ServicesSecurityGroup

  DatabaseSubnets:
    Type: AWS::RDS::DBSubnetGroup
    Properties:
      DBSubnetGroupDescription: voxscreen
      SubnetIds: !Ref PrivateSubnetIds

  DatabaseParameters:
    Type: AWS::RDS::DBParameterGroup
    Properties:
      Description: TLS only, and no failing rows in the log
      Family: postgres17
      Parameters:
        rds.force_ssl: "1"
        log_error_verbosity: terse

  # Not a password that RDS manages: it would rotate that weekly, and the services read theirs at start.
  DatabasePassword:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      GenerateSecretString: { PasswordLength: 40, ExcludePunctuation: true }

  Database:
    Type: AWS::RDS::DBInstance
    DeletionPolicy: Snapshot
    UpdateReplacePolicy: Snapshot
    Properties:
      Engine: postgres
      EngineVersion: "17"
      DBInstanceClass: !Ref DatabaseClass
      DBName: voxscreen
      MasterUsername: voxscreen
      MasterUserPassword: !Sub "{{resolve:secretsmanager:${DatabasePassword}}}"
      DBParameterGroupName: !Ref DatabaseParameters
      DBSubnetGroupName: !Ref DatabaseSubnets
      VPCSecurityGroups: [!Ref DatabaseSecurityGroup]
      PubliclyAccessible: false
      MultiAZ: true
      StorageType: gp3
      StorageEncrypted: true
      AllocatedStorage: "20"
      MaxAllocatedStorage: 1000
      BackupRetentionPeriod: !Ref BackupDays
      DeletionProtection: true

  # Every container on the instance can get this one, so it has no rights. The next two trust it with a secret.
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: ec2.amazonaws.com }
            Action: sts:AssumeRole

  ReaderSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      GenerateSecretString: { PasswordLength: 40, ExcludePunctuation: true }

  ReaderRole:
    Type: AWS::IAM::Role
    Properties:
      Description: The signal worker
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { AWS: !GetAtt Role.Arn }
            Action: sts:AssumeRole
            Condition:
              StringEquals: { "sts:ExternalId": !Sub "{{resolve:secretsmanager:${ReaderSecret}}}" }
      Policies:
        - PolicyName: recordings
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:ListBucket]
                Resource: !GetAtt Bucket.Arn
              - Effect: Allow
                Action: [s3:GetObject]
                Resource: !Sub "${Bucket.Arn}/recordings/*"

  WriterSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      GenerateSecretString: { PasswordLength: 40, ExcludePunctuation: true }

  WriterRole:
    Type: AWS::IAM::Role
    Properties:
      Description: The data manager, and backup and restore
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { AWS: !GetAtt Role.Arn }
            Action: sts:AssumeRole
            Condition:
              StringEquals: { "sts:ExternalId": !Sub "{{resolve:secretsmanager:${WriterSecret}}}" }
      Policies:
        - PolicyName: recordings
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:ListBucket, s3:ListBucketVersions]
                Resource: !GetAtt Bucket.Arn
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:DeleteObjectVersion]
                Resource: !Sub "${Bucket.Arn}/recordings/*"

  InstanceProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref Role]

Outputs:
  Bucket:
    Description: VOXSCREEN_S3_BUCKET
    Value: !Ref Bucket
  DatabaseUrl:
    Description: VOXSCREEN_DATABASE_URL
    Value: !Sub "postgresql://voxscreen@${Database.Endpoint.Address}:${Database.Endpoint.Port}/voxscreen?sslmode=verify-full&sslrootcert=/rds-ca.pem"
  DatabasePasswordSecret:
    Description: The secret that holds VOXSCREEN_DATABASE_PASSWORD
    Value: !Ref DatabasePassword
  ReaderRole:
    Description: S3_READER_ROLE
    Value: !GetAtt ReaderRole.Arn
  ReaderSecret:
    Description: The secret that holds S3_READER_SECRET
    Value: !Ref ReaderSecret
  WriterRole:
    Description: S3_WRITER_ROLE
    Value: !GetAtt WriterRole.Arn
  WriterSecret:
    Description: The secret that holds S3_WRITER_SECRET
    Value: !Ref WriterSecret
  InstanceProfile:
    Description: Give it to the instance that runs the containers
    Value: !Ref InstanceProfile
  SecurityGroup:
    Description: Add it to the instance that runs the containers
    Value: !Ref ServicesSecurityGroup
